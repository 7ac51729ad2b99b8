INSERT INTO POSTINGS SELECT i, 'A' || CAST(1000000 + i * 7919 % (:rows / 100) AS DECIMAL(9,0)), timestamp '2022-01-01 00:00:00' + FLOOR(i * 1095.0 / :rows) * interval '1 day',
  CASE WHEN i % 7 < 3 THEN 'C' ELSE 'D' END, i * 611953 % 999983 / 100.0 FROM generate_series(1::bigint, :rows) i;
