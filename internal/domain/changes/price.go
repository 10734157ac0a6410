package changes

import (
	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// priceMoves returns how far the prices of a changed cell have moved.
func priceMoves(before, after *forayv1.Finding) (moves []*forayv1.PriceMove) {
	if !answered(before) || !answered(after) {
		return nil
	}
	if bothTables(before, after) {
		for _, field := range fieldChanges(before, after) {
			if move := priceMove(field.Before, field.After); move != nil && field.Column != "" {
				move.Row = field.Row
				move.Column = field.Column
				moves = append(moves, move)
			}
		}
		return moves
	}
	then := &forayv1.Part{Value: before.Value, TypedValue: before.TypedValue}
	now := &forayv1.Part{Value: after.Value, TypedValue: after.TypedValue}
	if len(before.Parts) > 1 || len(after.Parts) > 1 {
		// Of several prices, only the texts tell which became which.
		then.TypedValue = nil
		now.TypedValue = nil
	}
	if move := priceMove(then, now); move != nil {
		moves = append(moves, move)
	}
	return moves
}

// priceMove returns nil unless two values are like prices.
func priceMove(before, after *forayv1.Part) *forayv1.PriceMove {
	p, q := before.GetTypedValue().GetPrice(), after.GetTypedValue().GetPrice()
	if p == nil || q == nil {
		return TextPriceMove(before.GetValue(), after.GetValue())
	}
	if p.Amount == q.Amount || !value.LikePrices(before, after) {
		return nil
	}
	return &forayv1.PriceMove{Before: p.Amount, After: q.Amount, Currency: q.Currency}
}

// TextPriceMove returns nil unless two texts differ in one amount of money alone.
func TextPriceMove(before, after string) (move *forayv1.PriceMove) {
	a, b := wordingOf(before), wordingOf(after)
	then, now := value.Figures(value.Fold(before)), value.Figures(value.Fold(after))
	if a.words != b.words || len(then) != len(now) {
		return nil
	}
	for i, old := range then {
		if old.String() == now[i].String() {
			continue
		}
		from, certain := old.Float()
		to, alsoCertain := now[i].Float()
		if move != nil || !certain || !alsoCertain || !value.IsCurrency(old.Unit) {
			return nil
		}
		move = &forayv1.PriceMove{Before: from, After: to, Currency: value.StatedCode(old.Unit)}
	}
	return move
}
