package engine

import (
	"cmp"
	"context"
	"fmt"

	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/domain/value"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// PinNotices says what a user would not expect of a pin that Pin has just set or lifted.
func (o *Orchestrator) PinNotices(ctx context.Context, id string, pin *forayv1.Pin) ([]string, error) {
	if pin.Value == "" {
		return o.liftNotices(ctx, id, pin)
	}
	var aspect *forayv1.Aspect
	err := o.read(ctx, id, func(s *plan.State) { aspect = s.Aspect(pin.Aspect) })
	if err != nil || value.TypeOf(aspect) == value.Text || value.ParsePin(aspect, pin.Value) != nil {
		return nil, err
	}
	const text = "The pin is kept as text, which is not sorted or charted: it does not read as the type %s (%s)."
	return []string{fmt.Sprintf(text, value.TypeOf(aspect).Name, value.PinForm(aspect))}, nil
}

func (o *Orchestrator) liftNotices(ctx context.Context, id string, lift *forayv1.Pin) ([]string, error) {
	known, err := o.MemoryOf(ctx, id, lift.Subject)
	newer := known.Pin(lift.Aspect)
	if err != nil || newer == nil {
		return nil, err
	}
	where := "the run that it was set in"
	if newer.RunId != "" {
		where = "run " + newer.RunId
	}
	const text = "A newer pin, %.200q by %s, stays for later runs. To lift that too, lift it in %s."
	return []string{fmt.Sprintf(text, newer.Value, cmp.Or(newer.User, "a user"), where)}, nil
}
