INSERT INTO EXPENSES SELECT i, 1000 + i * 7919 % 701, CASE i % 5 WHEN 0 THEN 'travel' WHEN 1 THEN 'meals' WHEN 2 THEN 'software' WHEN 3 THEN 'training' ELSE 'supplies' END,
  timestamp '2024-01-01 00:00:00' + (i * 17 % 366) * interval '1 day', i * 611953 % 19997 * CASE WHEN i % 19 = 0 THEN 12 ELSE 1 END / 100.0 FROM generate_series(1::bigint, :rows) i;
