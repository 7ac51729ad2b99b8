mapsql: 1
mapping: m_running_balances
about: Each posting gets its line number and the balance after it, counted from the account's opening balance.
sources:
  POSTINGS:
    columns: {POSTING_ID: integer, ACCOUNT_NO: integer, POSTED: datetime, SIDE: string(1), AMOUNT: "decimal(12,2)", NARRATIVE: string(40)}
steps:
  - qualifier: SQ_Postings
    order_by: [ACCOUNT_NO, POSTED, POSTING_ID]
  - lookup: LKP_Opening
    table: OPENING_BALANCES
    inputs: {IN_ACCOUNT_NO: ACCOUNT_NO}
    columns: {ACCOUNT_NO: integer, OPENING: "decimal(15,2)", OVERDRAFT: "decimal(12,2)"}
    condition: ACCOUNT_NO = IN_ACCOUNT_NO
  - expression: EXP_Balance
    inputs:
      OPENING: {default: 0}
      OVERDRAFT: {default: 0}
    keep: [POSTING_ID, POSTED, NARRATIVE]
    ports:
      v_movement: {variable: "IIF(SIDE = 'D', -AMOUNT, AMOUNT)", type: "decimal(12,2)"}
      v_line: {variable: "IIF(IN_ACCOUNT_NO = v_account, v_line + 1, 1)", type: integer}
      v_balance: {variable: "IIF(IN_ACCOUNT_NO = v_account, v_balance + v_movement, OPENING + v_movement)", type: "decimal(15,2)"}
      v_account: {variable: IN_ACCOUNT_NO, type: integer}
      ACCOUNT_NO: IN_ACCOUNT_NO
      LINE_NO: v_line
      MOVEMENT: v_movement
      BALANCE: v_balance
      OVER_LIMIT: IIF(v_balance < -OVERDRAFT, 'Y', 'N')
targets: [STATEMENT_LINES]
