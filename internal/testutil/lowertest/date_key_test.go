package lowertest_test

import "testing"

func TestDateKeysAgreeWithEngines(t *testing.T) {
	h := newStrictHarness(t)
	for _, expression := range []string{
		"TO_INTEGER(TO_CHAR(d, 'YYYYMMDD'))", "TO_INTEGER(TO_CHAR(d, 'HH24MISS'), TRUE)", "TO_BIGINT(TO_CHAR(d, 'DDMMYYYY'))",
		"TO_DECIMAL(TO_CHAR(d, 'YYYYMM'), 2)", "TO_INTEGER(TO_CHAR(TRUNC(d, 'MM'), 'MMDD'))",
		// These formats have too many digits, or other characters.
		"TO_BIGINT(TO_CHAR(d, 'YYYYMMDDHH24MISS'))", "TO_INTEGER(TO_CHAR(d, 'YYYY/MM'))",
	} {
		h.CheckWithLiterals(t, expression, fineDates)
	}
}
