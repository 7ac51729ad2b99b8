INSERT INTO LANDED_READINGS SELECT i, CASE i % 3 WHEN 0 THEN 'NW-' WHEN 1 THEN 'SE-' ELSE 'NE-' END || (1000000 + i * 7919 % 299993), '2024' || (10 + i % 3) || (10 + i * 17 % 19),
  CASE WHEN i % 1999 = 0 THEN 'n/a' ELSE (i * 611953 % 99991) || '.' || (10 + i % 89) END,
  CASE WHEN i % 13 = 0 THEN 'Estimate' WHEN i % 5 = 0 THEN ' actual' ELSE 'ACTUAL' END FROM generate_series(1::bigint, :rows) i;
