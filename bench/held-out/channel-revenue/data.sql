INSERT INTO CATALOG_ITEMS SELECT 'SKU' || (10000 + i), 'Brand ' || (i % 211) FROM generate_series(1::bigint, 11900) i;
INSERT INTO SHOP_SALES SELECT i, 'SKU' || (10001 + i * 7919 % 11987), timestamp '2023-01-01 00:00:00' + FLOOR(i * 1750000.0 / :rows) * interval '1 minute', i * 611953 % 29989 / 100.0,
  CASE WHEN i % 4 = 0 THEN i % 500 / 100.0 END FROM generate_series(1::bigint, :rows * 3 / 5) i;
INSERT INTO ONLINE_SALES SELECT i, 'sku' || (10001 + i * 104729 % 11987), timestamp '2023-01-01 00:00:00' + FLOOR(i * 2620000.0 / :rows) * interval '1 minute', i * 37 % 39989 / 100.0,
  CASE WHEN i % 14 = 0 THEN 'Y' ELSE 'N' END FROM generate_series(1::bigint, :rows * 2 / 5) i;
