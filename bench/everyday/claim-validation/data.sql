INSERT INTO PROVIDERS SELECT 100000 + i, CASE WHEN i % 9 > 0 THEN 'NET' || (i % 12) END, CASE WHEN i % 67 = 0 THEN 'T' ELSE 'A' END FROM generate_series(1::bigint, :rows / 100) i;
INSERT INTO DIAGNOSES SELECT 'J' || (100 + i % 499) || (i % 10), 1 + i % 22 FROM generate_series(1::bigint, 4950) i;
INSERT INTO STG_CLAIMS SELECT i,
  CASE WHEN i % 211 = 0 THEN NULL WHEN i % 223 = 0 THEN '  ' WHEN i % 5 = 0 THEN ' M' || (i * 7919 % 299993) || '  ' ELSE 'M' || (i * 7919 % 299993) END,
  CASE WHEN i % 307 > 0 THEN 100001 + i * 7919 % (:rows / 100) END,
  CASE WHEN i % 13 = 0 THEN 'j' ELSE 'J' END || (100 + i * 31 % 499) || '.' || (i % 10),
  CASE WHEN i % 19 = 0 THEN NULL WHEN i % 3 > 0 THEN '11' ELSE '2' || (i % 4) END,
  CASE WHEN i % 401 > 0 THEN timestamp '2024-03-01 00:00:00' + i * 17 % 93 * interval '1 day' END,
  timestamp '2024-05-31 00:00:00' + i % 86400 * interval '1 second',
  CASE WHEN i % 7 > 0 THEN 1 + i % 4 END,
  CASE WHEN i % 503 > 0 THEN (i * 611953 % 199999 - 500) / 100.0 END,
  CASE WHEN i % 4 = 0 THEN 'Referred under authorisation ' || (i * 37 % 999983) END
FROM generate_series(1::bigint, :rows / 4) i;
