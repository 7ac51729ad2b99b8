INSERT INTO APP_EVENTS SELECT i, 'dev' || CAST(10000000 + i * 7919 % (:rows / 10) AS DECIMAL(9,0)), CASE WHEN i * 7919 % (:rows / 10) % 3 = 0 THEN 'iOS' ELSE 'Android' END,
  timestamp '2024-06-01 00:00:00' + FLOOR(i * 43000.0 / :rows) * interval '1 minute' FROM generate_series(1::bigint, :rows) i;
