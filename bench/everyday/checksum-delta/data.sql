INSERT INTO STG_SUBSCRIBERS SELECT 'S' || (10000000 + i), 'Subscriber ' || (i * 7919 % 999983), CASE WHEN i % 37 > 0 THEN (1 + i % 180) || ' Street ' || (i * 31 % 9973) END,
  CASE WHEN i % 37 > 0 THEN 'P' || (10000 + i * 13 % 8999) END, CASE WHEN i % 6 > 0 THEN 'user' || (i * 104729 % 99999989) || '@example.com' END,
  CASE WHEN i % 23 = 0 THEN 'FIBRE' ELSE 'PLAN' || (i % 14) END, 12 * (i % 3) FROM generate_series(1::bigint, :rows / 2) i;
