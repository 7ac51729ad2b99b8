mapsql: 1
mapping: m_checksum_delta
about: A full extract is compared with the stored subscribers by an MD5 of their fields. The new are inserted and the changed are overwritten.
parameters:
  $$BATCH_ID: {type: integer, initial: 2}
sources:
  STG_SUBSCRIBERS:
    columns:
      SUBSCRIBER_NO: string(12)
      FULL_NAME: string(40)
      STREET: string(40)
      POSTCODE: string(8)
      EMAIL: string(60)
      TARIFF: string(8)
      TERM_MONTHS: integer
steps:
  - expression: EXP_Checksum
    ports:
      ROW_HASH: MD5(FULL_NAME || '|' || STREET || '|' || POSTCODE || '|' || EMAIL || '|' || TARIFF || '|' || TO_CHAR(TERM_MONTHS))
      BATCH_ID: $$BATCH_ID
  - lookup: LKP_Stored
    table: SUBSCRIBERS
    query: SELECT SUBSCRIBER_NO AS STORED_NO, ROW_HASH AS STORED_HASH FROM SUBSCRIBERS
    columns: {STORED_NO: string(12), STORED_HASH: string(32)}
    condition: STORED_NO = SUBSCRIBER_NO
  - filter: FIL_Different
    condition: ISNULL(STORED_NO) OR STORED_HASH <> ROW_HASH
  - update_strategy: UPD_Subscribers
    operation: IIF(ISNULL(STORED_NO), DD_INSERT, DD_UPDATE)
targets:
  SUBSCRIBERS:
    drop: [STORED_NO, STORED_HASH]
    key: SUBSCRIBER_NO
