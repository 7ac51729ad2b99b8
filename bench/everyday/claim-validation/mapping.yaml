mapsql: 1
mapping: m_claim_validation
about: Staged claims are tidied and checked. The good ones go on, and the others go to an error table with the first rule that they break.
parameters:
  $$BATCH_ID: {type: integer, initial: 4711}
sources:
  STG_CLAIMS:
    columns:
      CLAIM_ID: integer
      MEMBER_NO: string(14)
      PROVIDER_NO: integer
      DIAGNOSIS: string(8)
      PLACE_CODE: string(2)
      TREATED: datetime
      RECEIVED: datetime
      UNITS: integer
      BILLED: decimal(10,2)
      REMARK: string(60)
steps:
  - expression: EXP_Tidy
    inputs:
      UNITS: {default: 1}
    ports:
      MEMBER_NO: LTRIM(RTRIM(MEMBER_NO))
      DIAGNOSIS: UPPER(REPLACECHR(0, DIAGNOSIS, '.', NULL))
      SETTING: DECODE(PLACE_CODE, '11', 'office', '21', 'inpatient', '22', 'outpatient', '23', 'emergency', 'other')
      BATCH_ID: $$BATCH_ID
  - lookup: LKP_Provider
    table: PROVIDERS
    where: STATUS = 'A'
    inputs: {IN_PROVIDER_NO: PROVIDER_NO}
    columns: {PROVIDER_NO: integer, NETWORK: string(6)}
    condition: PROVIDER_NO = IN_PROVIDER_NO
  - lookup: LKP_Diagnosis
    table: DIAGNOSES
    columns: {CODE: string(8), CHAPTER: integer}
    condition: CODE = DIAGNOSIS
  - expression: EXP_Check
    ports:
      REASON: |
        DECODE(TRUE,
          ISNULL(MEMBER_NO) OR LENGTH(MEMBER_NO) = 0, 'no member',
          ISNULL(PROVIDER_NO), 'no active provider',
          ISNULL(CODE), 'unknown diagnosis',
          ISNULL(TREATED) OR TREATED > RECEIVED, 'bad date of treatment',
          ISNULL(BILLED) OR BILLED <= 0, 'bad amount')
  - router: RTR_Claims
    groups:
      good: ISNULL(REASON)
targets:
  CLAIMS:
    from: RTR_Claims.good
    columns: [CLAIM_ID, MEMBER_NO, PROVIDER_NO, NETWORK, DIAGNOSIS, CHAPTER, SETTING, TREATED, RECEIVED, UNITS, BILLED, REMARK, BATCH_ID]
  CLAIM_ERRORS:
    from: RTR_Claims.default
    columns: [CLAIM_ID, REASON, BILLED, BATCH_ID]
