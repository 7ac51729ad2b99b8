mapsql: 1
mapping: m_stage_NN
about: Trims and converts a feed, and stamps each row with the day of the load.
sources:
  FEED_NN:
    columns: {ORDER_ID: integer, STORE_ID: integer, PRODUCT_CODE: string(12), SOLD: datetime, QTY: integer, AMOUNT: "decimal(10,2)"}
steps:
  - expression: EXP_Clean
    keep: [ORDER_ID, STORE_ID, SOLD, QTY, AMOUNT]
    ports:
      PRODUCT_CODE: UPPER(LTRIM(RTRIM(PRODUCT_CODE)))
      LOADED: TRUNC(SYSDATE)
targets:
  STAGED_NN: {truncate: true}
---
mapsql: 1
mapping: m_fact_NN
about: Looks up each order's store.
sources:
  FEED_NN:
    columns: {ORDER_ID: integer, STORE_ID: integer, QTY: integer, AMOUNT: "decimal(10,2)"}
steps:
  - lookup: LKP_Store
    table: STORES_NN
    columns: {STORE_NO: integer, REGION: integer}
    condition: STORE_NO = STORE_ID
  - expression: EXP_Region
    keep: [ORDER_ID, QTY, AMOUNT]
    ports:
      REGION: IIF(ISNULL(REGION), -1, REGION)
targets: [FACT_NN]
---
mapsql: 1
mapping: m_totals_NN
about: Totals by store and day.
sources:
  FEED_NN:
    columns: {STORE_ID: integer, SOLD: datetime, QTY: integer, AMOUNT: "decimal(10,2)"}
steps:
  - aggregator: AGG_Day
    group_by: [STORE_ID, SOLD]
    ports:
      UNITS: SUM(QTY)
      REVENUE: SUM(AMOUNT)
targets:
  TOTALS_NN: {truncate: true}
---
mapsql: 1
mapping: m_large_NN
about: Extracts the orders above a parameter.
parameters:
  $$MIN_QTY: {type: integer, initial: 4}
sources:
  FEED_NN:
    columns: {ORDER_ID: integer, QTY: integer, AMOUNT: "decimal(10,2)"}
steps:
  - {filter: FIL_Large, condition: QTY >= $$MIN_QTY}
  - expression: EXP_Band
    keep: [ORDER_ID, AMOUNT]
    ports:
      BAND: IIF(AMOUNT >= 50000, 'high', 'low')
targets: [LARGE_NN]
---
mapsql: 1
mapping: m_balance_NN
about: Updates the orders that exist, and adds the others.
settings:
  treat_rows_as: update
sources:
  FEED_NN:
    columns: {ORDER_ID: integer, QTY: integer, AMOUNT: "decimal(10,2)"}
steps:
  - expression: EXP_Due
    keep: ORDER_ID
    ports:
      DUE: QTY * AMOUNT
targets:
  BALANCE_NN: {key: ORDER_ID, on_update: update_else_insert}
