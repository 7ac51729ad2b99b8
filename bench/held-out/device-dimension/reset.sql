TRUNCATE DIM_DEVICE;
INSERT INTO DIM_DEVICE SELECT i, 'dev' || (10000000 + i), 'ANDROID', timestamp '2024-01-01 00:00:00' FROM generate_series(1::bigint, :rows / 10) i WHERE i % 5 > 0;
