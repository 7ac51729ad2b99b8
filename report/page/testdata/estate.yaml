mapsql: 1
mapping: m_stage
sources:
  ORDERS:
    columns: {ID: integer, QTY: integer, PRICE: 'decimal(8,2)', DAY: integer, NOTE: string(20)}
steps:
  - lookup: LKP_Rate
    table: RATES
    arguments: {IN_DAY: integer}
    columns: {RATE_DAY: integer, RATE: 'decimal(6,2)'}
    condition: RATE_DAY = IN_DAY
    return: RATE
  - filter: FIL_Large
    condition: QTY > 4711
  - expression: EXP_Total
    ports:
      TOTAL: PRICE * :LKP.LKP_Rate(DAY)
      SHARE: 100 / ID
targets:
  STAGED:
    columns: [ID, TOTAL, NOTE, SHARE]
---
mapsql: 1
mapping: m_mart
sources:
  STAGED:
    columns: {ID: integer, TOTAL: 'decimal(14,4)'}
targets:
  MART:
    columns: [ID, TOTAL]
---
mapsql: 1
mapping: m_broken
sources:
  MART:
    columns: {ID: integer}
steps:
  - expression: EXP_Fine
    ports:
      TWICE: ID * 2
  - expression: EXP_Broken
    ports:
      ODD: NO_SUCH_FUNCTION(TWICE)
targets:
  REPORT:
    columns: [ID, ODD]
