TRUNCATE CONTRACTS;
INSERT INTO CONTRACTS SELECT i, 'Holder ' || i, 'P' || (i % 31), i * 41 % 239993 / 100.0, timestamp '2024-01-01 00:00:00' FROM generate_series(1::bigint, :rows / 2) i;
