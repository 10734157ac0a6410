// Package formula evaluates arithmetic such as "14 * 25 * 12", exactly.
package formula

import (
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"math/big"
	"regexp"
	"strings"
)

const (
	maxBytes    = 200
	maxOperands = 12
)

var (
	errSyntax  = errors.New("the formula is not plain numbers with +, -, *, / and brackets")
	errLong    = errors.New("the formula is too long")
	errDivisor = errors.New("the formula divides by zero")

	// numeral leaves out what Go would read otherwise than a person, such as 0x10 and 1_0.
	numeral = regexp.MustCompile(`^\d+(\.\d+)?$`)
	signs   = strings.NewReplacer("×", "*", "÷", "/", "−", "-")
)

// Formula is a number, or an operator with its two sides.
type Formula struct {
	Result *big.Rat
	// Operator is '+', '-', '*' or '/', or 0 for a number.
	Operator    rune
	Left, Right *Formula
}

// Operands returns its numbers, from the left.
func (f *Formula) Operands() []*big.Rat {
	if f.Operator == 0 {
		return []*big.Rat{f.Result}
	}
	return append(f.Left.Operands(), f.Right.Operands()...)
}

// Evaluate works out a formula. Its errors do not repeat it.
func Evaluate(text string) (*Formula, error) {
	if len(text) > maxBytes {
		return nil, errLong
	}
	text = signs.Replace(text)
	expr, err := parser.ParseExpr(text)
	// The parser would pass over a comment.
	if err != nil || strings.Contains(text, "//") || strings.Contains(text, "/*") {
		return nil, errSyntax
	}
	f, err := evaluate(expr)
	if err == nil && len(f.Operands()) > maxOperands {
		return nil, errLong
	}
	return f, err
}

func evaluate(expr ast.Expr) (*Formula, error) {
	switch e := expr.(type) {
	case *ast.ParenExpr:
		return evaluate(e.X)
	case *ast.BinaryExpr:
		return operate(e)
	case *ast.BasicLit:
		if numeral.MatchString(e.Value) {
			amount, _ := new(big.Rat).SetString(e.Value) // the pattern has checked it
			return &Formula{Result: amount}, nil
		}
	}
	return nil, errSyntax
}

func operate(e *ast.BinaryExpr) (*Formula, error) {
	left, err := evaluate(e.X)
	if err != nil {
		return nil, err
	}
	right, err := evaluate(e.Y)
	if err != nil {
		return nil, err
	}
	f := &Formula{Result: new(big.Rat), Operator: rune(e.Op.String()[0]), Left: left, Right: right}
	switch e.Op {
	case token.ADD:
		f.Result.Add(left.Result, right.Result)
	case token.SUB:
		f.Result.Sub(left.Result, right.Result)
	case token.MUL:
		f.Result.Mul(left.Result, right.Result)
	case token.QUO:
		if right.Result.Sign() == 0 {
			return nil, errDivisor
		}
		f.Result.Quo(left.Result, right.Result)
	default:
		return nil, errSyntax
	}
	return f, nil
}

// Decimal writes the result with no grouping: whole if it is, and otherwise rounded to two
// places, or to three significant digits if it is smaller than that shows.
func (f *Formula) Decimal() string {
	if f.Result.IsInt() {
		return f.Result.FloatString(0)
	}
	places := 2
	shifted := new(big.Rat).Abs(f.Result)
	for shifted.Cmp(big.NewRat(1, 1)) < 0 {
		shifted.Mul(shifted, big.NewRat(10, 1))
		places++
	}
	text := f.Result.FloatString(places)
	for ; places > 2 && strings.HasSuffix(text, "0"); places-- {
		text = text[:len(text)-1]
	}
	return text
}

// Gives reports whether an amount is the result, or the result rounded to the amount's
// own places. Rounding may not move it by more than a twentieth.
func (f *Formula) Gives(amount *big.Rat) bool {
	if amount == nil {
		return false
	}
	places, _ := amount.FloatPrec()
	off := new(big.Rat).Sub(amount, f.Result)
	most := new(big.Rat).Quo(f.Result, big.NewRat(20, 1))
	return f.Result.FloatString(places) == amount.FloatString(places) && off.Abs(off).Cmp(most.Abs(most)) <= 0
}
