INSERT INTO ARTICLES SELECT i, 'group ' || (i % 83) FROM generate_series(1::bigint, 7900) i;
INSERT INTO INVOICES SELECT i, 'C' || (100000 + i * 7919 % 29989), timestamp '2023-01-01 00:00:00' + FLOOR(i * 2900.0 / :rows) * interval '1 day',
  CASE WHEN i % 23 = 0 THEN 'void' WHEN i % 5 = 0 THEN 'open' ELSE 'paid' END FROM generate_series(1::bigint, :rows / 4) i;
INSERT INTO INVOICE_LINES SELECT i, FLOOR((i + 3) / 4.0), 1 + i * 104729 % 7993, 1 + i % 12, i * 611953 % 49999 / 100.0 FROM generate_series(1::bigint, :rows) i;
