mapsql: 1
mapping: m_premium_fact
about: The premiums booked since a date take the version of their policy that was in force, and the month's exchange rate.
parameters:
  $$SINCE: {type: string(10), initial: 2024-05-01}
sources:
  PREMIUMS:
    columns: {PREMIUM_ID: integer, POLICY_NO: string(12), BOOKED: datetime, EFFECTIVE: datetime, KIND: string(3), CURRENCY: string(3), AMOUNT: "decimal(10,2)"}
steps:
  - qualifier: SQ_Premiums
    where: PREMIUMS.BOOKED >= '$$SINCE'
  - expression: EXP_Period
    ports:
      DAY_KEY: TO_INTEGER(TO_CHAR(BOOKED, 'YYYYMMDD'))
      BOOKED_MONTH: TRUNC(BOOKED, 'MM')
      AMOUNT: IIF(KIND = 'CAN', -AMOUNT, AMOUNT)
  - lookup: LKP_Policy
    table: DIM_POLICY
    inputs: {IN_POLICY_NO: POLICY_NO}
    columns:
      POLICY_KEY: {type: integer, default: -1}
      POLICY_NO: string(12)
      VALID_FROM: datetime
      VALID_TO: datetime
      COMMISSION_RATE: decimal(4,3)
    condition: POLICY_NO = IN_POLICY_NO AND VALID_FROM <= EFFECTIVE AND VALID_TO > EFFECTIVE
  - lookup: LKP_Rate
    table: MONTHLY_RATES
    columns: {FROM_CURRENCY: string(3), RATE_MONTH: datetime, RATE: "decimal(10,6)"}
    condition: FROM_CURRENCY = CURRENCY AND RATE_MONTH = BOOKED_MONTH
  - expression: EXP_Amounts
    keep: [PREMIUM_ID, DAY_KEY, POLICY_KEY, CURRENCY, AMOUNT]
    ports:
      v_euros: {variable: "ROUND(IIF(CURRENCY = 'EUR', AMOUNT, AMOUNT * RATE), 2)", type: "decimal(12,2)"}
      AMOUNT_EUR: v_euros
      COMMISSION_EUR: ROUND(v_euros * IIF(ISNULL(COMMISSION_RATE), 0, COMMISSION_RATE), 2)
targets: [FACT_PREMIUM]
