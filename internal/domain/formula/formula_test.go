package formula_test

import (
	"math/big"
	"regexp"
	"strings"
	"testing"

	"github.com/foray/foray/internal/domain/formula"
)

func TestResultsAreExact(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		"14 * 25 * 12":         "4200",
		"0.1 + 0.2":            "0.30",
		"3.67 × 12":            "44.04",
		"010 + 1":              "11",
		"(25 − 20) ÷ 25 * 100": "20",
		"100 / 6":              "16.67",
		"3 / 1000000":          "0.000003",
		"1 / 3":                "0.333",
		"2 - 5":                "-3",
	} {
		f, err := formula.Evaluate(text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := f.Decimal(); got != want {
			t.Errorf("%s is %s, want %s", text, got, want)
		}
	}
}

func TestOnlyPlainArithmeticIsEvaluated(t *testing.T) {
	t.Parallel()
	for _, text := range []string{
		"", "14 *", "1 / 0", "1 / (2 - 2)", "0x10", "1_000", "1,000", "1e999999", "2 << 3", "7 % 2", "-5", "f(1)", "$14",
		"1 // 2", "1 /* 2 */", "1 ÷÷ 2", "1 ÷× 2 ×÷", "'a'",
		strings.Repeat("1+", 12) + "1", strings.Repeat("9", 300),
	} {
		if f, err := formula.Evaluate(text); err == nil {
			t.Errorf("%q is %s", text, f.Decimal())
		}
	}
}

func FuzzEvaluate(f *testing.F) {
	for _, seed := range []string{
		"(25 − 20.5) ÷ 25 × 100", "1 / (2 - 2)", "1e999999999 * 0x1p99999", "9 ^ 9 ^ 9", "1 / 0.0000003 - 010",
		strings.Repeat("(", 99) + "1" + strings.Repeat(")", 99), "1 / " + strings.Repeat("9", 196),
	} {
		f.Add(seed)
	}
	numbers := regexp.MustCompile(`[\d.]+`)
	f.Fuzz(func(t *testing.T, text string) {
		got, err := formula.Evaluate(text)
		if err != nil {
			return
		}
		if written := numbers.FindAllString(text, -1); len(written) != len(got.Operands()) {
			t.Errorf("of the numbers %q, it uses %v", written, got.Operands())
		}
		// The size of the result bounds the time that it takes.
		if bits := got.Result.Num().BitLen() + got.Result.Denom().BitLen(); bits > 16*len(text) {
			t.Errorf("the result has %d bits", bits)
		}
		if shown, _ := new(big.Rat).SetString(got.Decimal()); !got.Gives(shown) {
			t.Errorf("%s does not pass for the result %s", got.Decimal(), got.Result)
		}
	})
}
