package render

import (
	"math"
	"strings"

	"github.com/foray/foray/internal/domain/enum"
	"github.com/foray/foray/internal/domain/value"
	"github.com/foray/foray/internal/output/display"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// ChangeSize says how far a change's prices moved, such as "+3 USD, +25%". It is empty if there are no like prices.
func ChangeSize(c *forayv1.Change) string { return english().changeSize(c) }

// ChangeNote is what a reader must see beside a change: its size, and whether it is a correction or an unjudged edit.
func ChangeNote(c *forayv1.Change) string { return english().changeNote(c) }

func (l labels) changeNote(c *forayv1.Change) string {
	kind := ""
	switch c.GetKind() {
	case forayv1.ChangeKind_CHANGE_KIND_CORRECTION:
		kind = l["change_correction"]
	case forayv1.ChangeKind_CHANGE_KIND_EDIT:
		kind = l["change_edit"]
	case forayv1.ChangeKind_CHANGE_KIND_JUDGED, forayv1.ChangeKind_CHANGE_KIND_UNSPECIFIED:
		kind = l.pair("change_drift", display.Clip(c.GetDriftedFrom(), 160))
	}
	return display.Join("; ", l.changeSize(c), kind)
}

func (l labels) changeSize(c *forayv1.Change) string {
	moves := c.GetPrices()
	return strings.Join(each(moves, func(m *forayv1.PriceMove) string {
		size := l.priceMove(m)
		if m.Row == "" {
			return size
		}
		return l.format("pair", display.Line(m.Row+", "+value.ColumnLabel(m.Column)), size)
	}), "; ")
}

func (l labels) priceMove(m *forayv1.PriceMove) string {
	sign := ""
	if m.After > m.Before {
		sign = "+"
	}
	amount := movedBy(m)
	decimals := 0
	if amount != math.Trunc(amount) {
		decimals = 2
	}
	size := display.Join(" ", sign+l.number(amount, decimals), display.Line(m.Currency))
	if percent := movedPercent(m); percent != nil && *percent != 0 {
		size += ", " + sign + l.number(*percent, 0) + "%"
	}
	return size
}

// movedBy drops the binary noise of a difference such as 10.10 - 9.99.
func movedBy(m *forayv1.PriceMove) float64 { return math.Round((m.After-m.Before)*1e9) / 1e9 }

// movedPercent has one decimal. It is nil for a price that was zero.
func movedPercent(m *forayv1.PriceMove) *float64 {
	if m.Before <= 0 {
		return nil
	}
	return new(math.Round(1000*(m.After-m.Before)/m.Before) / 10)
}

type jsonPriceMove struct {
	Row      string   `json:"row,omitempty"`
	Column   string   `json:"column,omitempty"`
	Before   float64  `json:"before"`
	After    float64  `json:"after"`
	Amount   float64  `json:"amount"`
	Percent  *float64 `json:"percent"`
	Currency string   `json:"currency"`
}

func priceMoveJSON(m *forayv1.PriceMove) jsonPriceMove {
	return jsonPriceMove{m.Row, m.Column, m.Before, m.After, movedBy(m), movedPercent(m), m.Currency}
}

// changeKind is "value" for a change that code found by comparing values.
func changeKind(c *forayv1.Change) string {
	if c.GetKind() == forayv1.ChangeKind_CHANGE_KIND_UNSPECIFIED {
		return "value"
	}
	return enum.Word(c.GetKind())
}
