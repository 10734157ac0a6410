package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/foray/foray/internal/engine/store"
	"github.com/foray/foray/internal/runtime/health"
	"github.com/foray/foray/internal/runtime/metrics"
	"github.com/foray/foray/internal/runtime/sleep"
)

const (
	// checkSweeps is how many sweeps pass between checks of the stores, while they are well.
	checkSweeps = 5
	// checkTimeout is longer than the election of a leader.
	checkTimeout = 15 * time.Second
)

// Ready returns why the orchestrator cannot serve at this moment, or nil.
func (o *Orchestrator) Ready(ctx context.Context) error { return errors.Join(o.checkStores(ctx)...) }

// checkStores writes to each store, and returns the errors. Each wraps a health.Fault.
func (o *Orchestrator) checkStores(ctx context.Context) (errs []error) {
	add := func(err error, otherwise *health.Fault) {
		switch {
		case health.FaultOf(err) != nil:
			errs = append(errs, err)
		case err != nil:
			errs = append(errs, fmt.Errorf("%w: %w", otherwise, err))
		}
	}
	add(o.bus.CheckWrite(ctx), health.NATSRefuses)
	add(store.CheckWrite(ctx, o.unmetered), health.RedisRefuses)
	return errs
}

// Faults returns what is known to be wrong with the stores. It asks them nothing.
func (o *Orchestrator) Faults() (faults []*health.Fault) {
	if checked := o.faults.Load(); checked != nil {
		faults = slices.Clone(*checked)
	}
	if lost := health.FaultOf(o.bus.Ready()); lost != nil && !slices.Contains(faults, lost) {
		faults = append(faults, lost)
	}
	return faults
}

// watchStores checks the stores until ctx ends. It logs when a fault begins and
// ends, so that the runs and requests which meet it need not.
func (o *Orchestrator) watchStores(ctx context.Context) {
	var before []*health.Fault
	for sweeps := 1; sleep.For(ctx, time.Duration(sweeps)*o.cfg.Sweep) == nil; {
		once, cancel := context.WithTimeout(ctx, checkTimeout)
		errs := o.checkStores(once)
		cancel()
		if ctx.Err() != nil {
			return
		}
		found := o.noteFaults(ctx, errs, before)
		o.faults.Store(&found)
		before = found
		sweeps = checkSweeps
		if len(found) > 0 {
			sweeps = 1
		}
	}
}

func (o *Orchestrator) noteFaults(ctx context.Context, errs []error, before []*health.Fault) (found []*health.Fault) {
	for _, err := range errs {
		o.meter().Add(ctx, metrics.StoreErrors, 1)
		fault := health.FaultOf(err)
		found = append(found, fault)
		if !slices.Contains(before, fault) {
			o.bus.Logger().Error("a store takes no writes; work waits until it does", "error", err)
		}
	}
	if len(before) > 0 && len(found) == 0 {
		o.bus.Logger().Info("the stores take writes again")
	}
	return found
}
