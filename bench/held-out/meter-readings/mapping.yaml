mapsql: 1
mapping: m_meter_readings
about: A landing table of strings is converted to typed columns. A few readings are not numbers, and are left out.
sources:
  LANDED_READINGS:
    columns: {RECORD_NO: integer, METER_CODE: string(16), READ_ON: string(8), READING: string(12), QUALITY: string(10)}
steps:
  - filter: FIL_Numeric
    condition: IS_NUMBER(READING)
  - expression: EXP_Convert
    keep: [RECORD_NO]
    ports:
      GRID_AREA: SUBSTR(METER_CODE, 1, 2)
      METER_NO: TO_INTEGER(SUBSTR(METER_CODE, 4))
      READ_DATE: TO_DATE(READ_ON, 'YYYYMMDD')
      KWH: TO_DECIMAL(READING, 2)
      ESTIMATED: IIF(UPPER(LTRIM(RTRIM(QUALITY))) = 'ACTUAL', 'N', 'Y')
targets: [READINGS]
