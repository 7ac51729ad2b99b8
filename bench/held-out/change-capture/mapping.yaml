mapsql: 1
mapping: m_change_capture
about: A table of net changes is applied to a replica, as inserts, updates and deletes.
sources:
  CONTRACT_CHANGES:
    columns: {CONTRACT_NO: integer, OPERATION: string(1), HOLDER: string(30), PLAN_CODE: string(6), MONTHLY_FEE: "decimal(8,2)", CHANGED: datetime}
steps:
  - expression: EXP_Tidy
    ports:
      HOLDER: RTRIM(HOLDER)
      ANNUAL_FEE: MONTHLY_FEE * 12
  - update_strategy: UPD_Contracts
    operation: DECODE(OPERATION, 'I', DD_INSERT, 'D', DD_DELETE, DD_UPDATE)
targets:
  CONTRACTS:
    drop: [OPERATION, MONTHLY_FEE]
    key: CONTRACT_NO
