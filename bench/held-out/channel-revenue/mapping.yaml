mapsql: 1
mapping: m_channel_revenue
about: The sales of two channels are united, get their brand from an unconnected lookup, and are totalled by month.
sources:
  SHOP_SALES:
    columns: {RECEIPT_NO: integer, SKU: string(12), SOLD: datetime, GROSS: "decimal(10,2)", DISCOUNT: "decimal(10,2)"}
  ONLINE_SALES:
    columns: {ORDER_NO: integer, ITEM_CODE: string(12), PAID_AT: datetime, PAID: "decimal(10,2)", REFUNDED: string(1)}
steps:
  - lookup: LKP_Brand
    table: CATALOG_ITEMS
    arguments: {IN_SKU: string(12)}
    columns: {SKU: string(12), BRAND: string(20)}
    condition: SKU = IN_SKU
    return: BRAND
  - expression: EXP_Shop
    from: SHOP_SALES
    keep: [SKU, SOLD]
    ports:
      CHANNEL: "'shop'"
      REVENUE: {expression: "GROSS - IIF(ISNULL(DISCOUNT), 0, DISCOUNT)", type: "decimal(11,2)"}
  - filter: FIL_Kept
    from: ONLINE_SALES
    condition: REFUNDED = 'N'
  - expression: EXP_Online
    keep: []
    ports:
      SKU: UPPER(ITEM_CODE)
      SOLD: PAID_AT
      CHANNEL: "'online'"
      REVENUE: {expression: PAID, type: "decimal(11,2)"}
  - union: UNI_Sales
    from: [EXP_Shop, EXP_Online]
  - expression: EXP_Keys
    ports:
      BRAND: :LKP.LKP_Brand(SKU)
      SALES_MONTH: TO_CHAR(SOLD, 'YYYY-MM')
  - aggregator: AGG_Months
    group_by: [SALES_MONTH, CHANNEL, BRAND]
    ports:
      TOTAL_REVENUE: SUM(REVENUE)
      SALE_COUNT: COUNT(*)
targets: [BRAND_REVENUE]
