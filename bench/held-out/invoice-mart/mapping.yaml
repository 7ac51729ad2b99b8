mapsql: 1
mapping: m_invoice_mart
about: Invoice lines are joined to their invoices and articles, and replace the contents of an indexed reporting table.
sources:
  INVOICE_LINES:
    columns: {LINE_ID: integer, INVOICE_REF: integer, ARTICLE_REF: integer, QTY: integer, UNIT_PRICE: "decimal(9,2)"}
  INVOICES:
    columns: {INVOICE_NO: integer, CLIENT_NO: string(10), ISSUED: datetime, STATUS: string(6)}
  ARTICLES:
    columns: {ARTICLE_NO: integer, ARTICLE_GROUP: string(12)}
steps:
  - filter: FIL_Issued
    from: INVOICES
    condition: STATUS <> 'void'
  - joiner: JNR_Invoices
    from: INVOICE_LINES
    master: FIL_Issued
    condition: INVOICE_NO = INVOICE_REF
  - joiner: JNR_Articles
    master: ARTICLES
    condition: ARTICLE_NO = ARTICLE_REF
    type: master_outer
  - expression: EXP_Line
    keep: [LINE_ID, INVOICE_NO, CLIENT_NO, ISSUED, QTY]
    ports:
      ARTICLE_GROUP: IIF(ISNULL(ARTICLE_GROUP), 'unknown', ARTICLE_GROUP)
      NET_AMOUNT: QTY * UNIT_PRICE
targets:
  INVOICE_MART:
    truncate: true
