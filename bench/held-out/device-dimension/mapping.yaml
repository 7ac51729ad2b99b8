mapsql: 1
mapping: m_device_dimension
about: The devices in an event log that the dimension lacks are added with new surrogate keys.
sources:
  APP_EVENTS:
    columns: {EVENT_ID: integer, DEVICE_UID: string(20), PLATFORM: string(10), OCCURRED: datetime}
steps:
  - aggregator: AGG_Devices
    group_by: DEVICE_UID
    ports:
      OS_NAME: MAX(UPPER(PLATFORM))
      FIRST_SEEN: MIN(OCCURRED)
  - lookup: LKP_Known
    table: DIM_DEVICE
    query: SELECT DEVICE_KEY AS KNOWN_KEY, DEVICE_UID AS KNOWN_UID FROM DIM_DEVICE
    columns: {KNOWN_KEY: integer, KNOWN_UID: string(20)}
    condition: KNOWN_UID = DEVICE_UID
  - filter: FIL_New
    condition: ISNULL(KNOWN_KEY)
  - sequence: SEQ_Device
    start: 5000001
    reset: true
targets:
  DIM_DEVICE:
    inputs: {DEVICE_KEY: SEQ_Device.NEXTVAL}
    drop: [KNOWN_KEY, KNOWN_UID]
