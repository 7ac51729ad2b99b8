INSERT INTO DIM_POLICY SELECT 3 * i + v, 'POL' || (1000000 + i), timestamp '2022-01-01 00:00:00' + (v * 400 - i % 300) * interval '1 day',
  CASE WHEN v = i % 3 THEN timestamp '9999-12-31 00:00:00' ELSE timestamp '2023-02-05 00:00:00' + (v * 400 - i % 300) * interval '1 day' END,
  CASE WHEN i % 17 > 0 THEN (50 + i % 13 * 10 + v * 5) / 1000.0 END
FROM generate_series(1::bigint, :rows / 20) i CROSS JOIN (SELECT 0 AS v UNION ALL SELECT 1 UNION ALL SELECT 2) versions WHERE v <= i % 3;
INSERT INTO MONTHLY_RATES SELECT CODE, timestamp '2022-12-01 00:00:00' + i * interval '1 month', (MILLIONTHS + i * 7919 % 40009) / 1000000.0
FROM generate_series(1::bigint, 24) i CROSS JOIN (SELECT 'USD' AS CODE, 900000 AS MILLIONTHS UNION ALL SELECT 'GBP', 1150000 UNION ALL SELECT 'CHF', 1020000) currencies;
INSERT INTO PREMIUMS SELECT i, CASE WHEN i % 997 > 0 THEN 'POL' || CAST(1000010 + i * 7919 % (:rows / 20) AS DECIMAL(9,0)) END,
  timestamp '2023-01-01 00:00:00' + FLOOR(i * 1050000.0 / :rows) * interval '1 minute',
  CASE WHEN i % 499 > 0 THEN timestamp '2022-10-01 00:00:00' + (FLOOR(i * 730.0 / :rows) - i * 17 % 181) * interval '1 day' END,
  CASE WHEN i % 29 = 0 THEN 'CAN' WHEN i % 6 = 0 THEN 'NEW' ELSE 'REN' END,
  CASE i % 11 WHEN 0 THEN 'USD' WHEN 1 THEN 'USD' WHEN 2 THEN 'GBP' WHEN 3 THEN 'CHF' ELSE 'EUR' END, i * 611953 % 499979 / 100.0
FROM generate_series(1::bigint, :rows) i;
