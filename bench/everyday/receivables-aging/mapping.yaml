mapsql: 1
mapping: m_receivables_aging
about: What each customer still owes after receipts, in columns by the days overdue.
parameters:
  $$AS_OF: {type: string(10), initial: 2024-12-31}
sources:
  INVOICES:
    columns: {INVOICE_NO: integer, CUST_ID: integer, DUE: datetime, STATUS: string(8), AMOUNT: "decimal(12,2)"}
  RECEIPTS:
    columns: {RECEIPT_NO: integer, APPLIED_TO: integer, RECEIVED: "decimal(12,2)"}
steps:
  - aggregator: AGG_Receipts
    from: RECEIPTS
    group_by: APPLIED_TO
    ports:
      PAID: SUM(RECEIVED)
  - filter: FIL_Issued
    from: INVOICES
    condition: STATUS <> 'void'
  - joiner: JNR_Paid
    master: AGG_Receipts
    condition: APPLIED_TO = INVOICE_NO
    type: master_outer
  - expression: EXP_Age
    keep: [CUST_ID, DUE]
    ports:
      OWED: AMOUNT - IIF(ISNULL(PAID), 0, PAID)
      DAYS_LATE: IIF(ISNULL(DUE), 0, DATE_DIFF(TO_DATE($$AS_OF, 'YYYY-MM-DD'), DUE, 'DD'))
  - filter: FIL_Open
    condition: OWED > 0
  - aggregator: AGG_Customer
    group_by: CUST_ID
    ports:
      OPEN_ITEMS: COUNT(OWED)
      OLDEST_DUE: MIN(DUE)
      NOT_DUE: SUM(IIF(DAYS_LATE <= 0, OWED, 0))
      LATE_30: SUM(IIF(DAYS_LATE > 0 AND DAYS_LATE <= 30, OWED, 0))
      LATE_60: SUM(IIF(DAYS_LATE > 30 AND DAYS_LATE <= 60, OWED, 0))
      LATE_90: SUM(IIF(DAYS_LATE > 60 AND DAYS_LATE <= 90, OWED, 0))
      LATE_MORE: SUM(IIF(DAYS_LATE > 90, OWED, 0))
      TOTAL: SUM(OWED)
targets: [AGING]
