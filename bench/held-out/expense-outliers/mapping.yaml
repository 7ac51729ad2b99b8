mapsql: 1
mapping: m_expense_outliers
about: Each expense is joined to the totals of its cost centre and category, and is kept if it exceeds three times their average.
sources:
  EXPENSES:
    columns: {EXPENSE_ID: integer, COST_CENTRE: integer, CATEGORY: string(12), SPENT: datetime, AMOUNT: "decimal(10,2)"}
steps:
  - aggregator: AGG_Totals
    inputs: {GROUP_CENTRE: COST_CENTRE, GROUP_CATEGORY: CATEGORY}
    group_by: [GROUP_CENTRE, GROUP_CATEGORY]
    ports:
      GROUP_TOTAL: SUM(AMOUNT)
      GROUP_COUNT: COUNT(AMOUNT)
  - joiner: JNR_Totals
    from: EXPENSES
    master: AGG_Totals
    condition: GROUP_CENTRE = COST_CENTRE AND GROUP_CATEGORY = CATEGORY
  - filter: FIL_Outliers
    condition: AMOUNT * GROUP_COUNT > 3 * GROUP_TOTAL
targets:
  EXPENSE_OUTLIERS:
    drop: [GROUP_CENTRE, GROUP_CATEGORY]
