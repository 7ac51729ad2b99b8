INSERT INTO CONTRACT_CHANGES SELECT CONTRACT_NO, CASE WHEN CONTRACT_NO > :rows / 2 THEN 'I' WHEN i % 9 = 0 THEN 'D' ELSE 'U' END, 'Holder ' || i || '  ', 'P' || (i % 40),
  i * 37 % 19997 / 100.0, timestamp '2024-09-01 00:00:00' + (i % 1440) * interval '1 minute'
FROM (SELECT i, 1 + i * 104729 % (:rows * 3 / 5) AS CONTRACT_NO FROM generate_series(1::bigint, :rows / 8) i) numbered;
