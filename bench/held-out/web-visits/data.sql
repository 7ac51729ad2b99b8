INSERT INTO PAGE_VIEWS SELECT i, 1 + i * 7919 % (:rows / 40), timestamp '2024-03-01 00:00:00' + (i * 104729 % 99991 % 7) * interval '1 day' + (i * 611953 % 999983 % 70) * interval '1 minute',
  CASE WHEN i % 37 = 0 THEN 'checkout' WHEN i % 3 = 0 THEN 'search' ELSE 'product' END FROM generate_series(1::bigint, :rows) i;
