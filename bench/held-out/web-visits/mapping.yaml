mapsql: 1
mapping: m_web_visits
about: The page views of a visitor form one visit until a pause of more than 30 minutes.
sources:
  PAGE_VIEWS:
    columns: {VIEW_ID: integer, VISITOR_ID: integer, VIEWED: datetime, PAGE_TYPE: string(10)}
steps:
  - sorter: SRT_Views
    by: [VISITOR_ID, VIEWED, VIEW_ID]
  - expression: EXP_Visit
    ports:
      v_visit_no:
        variable: IIF(VISITOR_ID = v_visitor, IIF(VIEWED > ADD_TO_DATE(v_viewed, 'MI', 30), v_visit_no + 1, v_visit_no), 1)
        type: integer
      v_visitor: {variable: VISITOR_ID, type: integer}
      v_viewed: {variable: VIEWED, type: datetime}
      VISIT_NO: v_visit_no
  - aggregator: AGG_Visits
    group_by: [VISITOR_ID, VISIT_NO]
    ports:
      STARTED: MIN(VIEWED)
      ENDED: MAX(VIEWED)
      VIEW_COUNT: COUNT(*)
      PURCHASED: MAX(IIF(PAGE_TYPE = 'checkout', 1, 0))
targets: [VISITS]
