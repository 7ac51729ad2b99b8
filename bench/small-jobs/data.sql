INSERT INTO FEED_NN SELECT i, 1 + i * 13 % 103, ' p-' || (i * 104729 % 4999), timestamp '2024-01-01 00:00:00' + i * 17 % 30 * interval '1 day', 1 + i % 9, i * 611953 % 9999991 / 100.0 FROM generate_series(1::bigint, :rows) i;
INSERT INTO STORES_NN SELECT i, i % 7 FROM generate_series(1::bigint, 100) i;
