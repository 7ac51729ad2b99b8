INSERT INTO INVOICES SELECT i, 1 + i * 7919 % (:rows / 40),
  CASE WHEN i % 199 > 0 THEN timestamp '2024-07-01 00:00:00' + (FLOOR(i * 480.0 / :rows) - i % 3 * 15) * interval '1 day' END,
  CASE WHEN i % 47 = 0 THEN 'void' WHEN i % 31 = 0 THEN 'disputed' ELSE 'issued' END, (1000 + i * 611953 % 499979) / 50.0 FROM generate_series(1::bigint, :rows / 2) i;
INSERT INTO RECEIPTS SELECT i, CASE WHEN i % 83 > 0 THEN i END, (1000 + i * 611953 % 499979) / CASE WHEN i % 4 = 0 THEN 100.0 ELSE 50.0 END
FROM generate_series(1::bigint, :rows / 2) i WHERE i % 11 > 0 AND (i <= :rows * 0.35 OR i % 7 < 2);
INSERT INTO RECEIPTS SELECT :rows + i, 4 * i, (1000 + 4 * i * 611953 % 499979) / 100.0 FROM generate_series(1::bigint, :rows / 10) i WHERE i % 5 > 0;
