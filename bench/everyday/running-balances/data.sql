INSERT INTO OPENING_BALANCES SELECT 500000 + i, (i * 611953 % 999983 - 50000) / 100.0, CASE WHEN i % 3 > 0 THEN 500 * (1 + i % 5) END
FROM generate_series(1::bigint, :rows / 50) i WHERE i % 41 > 0;
INSERT INTO POSTINGS SELECT i, 500001 + i * 104729 % 99999989 % CASE WHEN i % 5 = 0 THEN :rows / 2000 ELSE :rows / 50 END,
  timestamp '2024-06-03 00:00:00' + (FLOOR(i * 56.0 / :rows) - i % 3) * interval '1 day', CASE WHEN i % 7 < 2 THEN 'C' ELSE 'D' END,
  i * 611953 % CASE WHEN i % 7 < 2 THEN 149993 ELSE 59999 END / 100.0, CASE WHEN i % 9 > 0 THEN 'Payment ' || (i * 31 % 999983) END
FROM generate_series(1::bigint, :rows / 2) i;
