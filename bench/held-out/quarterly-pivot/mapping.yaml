mapsql: 1
mapping: m_quarterly_pivot
about: Postings become one row for each account and year, with a column for each quarter.
sources:
  POSTINGS:
    columns: {POSTING_ID: integer, ACCOUNT_NO: string(10), POSTED: datetime, SIDE: string(1), AMOUNT: "decimal(12,2)"}
steps:
  - expression: EXP_Period
    ports:
      FISCAL_YEAR: GET_DATE_PART(POSTED, 'YYYY')
      MONTH_NO: GET_DATE_PART(POSTED, 'MM')
      SIGNED_AMOUNT: IIF(SIDE = 'C', -AMOUNT, AMOUNT)
  - aggregator: AGG_Quarters
    group_by: [ACCOUNT_NO, FISCAL_YEAR]
    ports:
      Q1: SUM(SIGNED_AMOUNT, MONTH_NO <= 3)
      Q2: SUM(SIGNED_AMOUNT, MONTH_NO > 3 AND MONTH_NO <= 6)
      Q3: SUM(SIGNED_AMOUNT, MONTH_NO > 6 AND MONTH_NO <= 9)
      Q4: SUM(SIGNED_AMOUNT, MONTH_NO > 9)
      POSTING_COUNT: COUNT(*)
targets:
  ACCOUNT_QUARTERS:
    truncate: true
