package app

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/pflag"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/config/process"
	"github.com/foray/foray/internal/domain/plan"
	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

const (
	// assistantDrain is shorter than Drain, since an MCP client kills a server that is slow to exit.
	assistantDrain = 3 * time.Second
	pauseTimeout   = 10 * time.Second
)

// OpenForAssistant starts every role, goes on with the runs that the last such
// process left, and returns the service as an assistant may use it. Close pauses
// the unfinished runs. Without a pool, the flags f name one.
func (p *Process) OpenForAssistant(ctx context.Context, pool string, f *pflag.FlagSet) (service.Client, error) {
	s := p.Settings
	cfg, err := p.NodeConfig(ctx)
	if err != nil {
		return nil, err
	}
	fleet := process.Service{Pool: cmp.Or(pool, poolOfSettings(s, f)), Drain: assistantDrain}
	if err := fleet.Check(s.Bus); err != nil {
		return nil, err
	}
	if err := s.VerifyModels(ctx, true, p.Say); err != nil {
		return nil, err
	}
	cfg.Orchestrator.Pool = fleet.Pool
	cfg.Orchestrator.StudyPool = cmp.Or(pool, "default")
	cfg.Workers.Drain = fleet.Drain
	cfg.Search.ConfineFolders = true
	n, err := p.openNode(ctx, cfg)
	if err != nil {
		return nil, err
	}
	assistant := service.Caller{Name: s.User + "@mcp", Role: service.Assistant, SelfReview: true}
	parking := parking{node: n, bus: p.bus, user: assistant.Name}
	if err := parking.resume(ctx); err != nil {
		p.bus.Logger().Warn("cannot go on with an earlier run", "error", err)
	}

	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	var roles sync.WaitGroup
	roles.Go(func() { n.Serve(running) })
	p.OnClose(func() {
		if err := parking.pause(running); err != nil {
			p.bus.Logger().Warn("cannot pause the unfinished runs, so their time runs on", "error", err)
		}
		stop()
		roles.Wait()
	})
	door := service.New(n.Orchestrator, service.Config{
		CheckFolder: underRoots(s.Search.Roots), NeedsSource: !cfg.FindsSources(), Logger: p.bus.Logger(),
	})
	return door.ClientOf(assistant), nil
}

// poolOfSettings names a pool that only processes with the same models, folders
// and addresses share, so that no assistant's task gets another's rights.
func poolOfSettings(s *settings.Settings, f *pflag.FlagSet) string {
	parts := []string{s.User}
	harmless := append([]string{"log-level", "log-format", "data-dir", "token", "slots"}, settings.LimitNames()...)
	f.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && !slices.Contains(harmless, flag.Name) {
			parts = append(parts, flag.Name+"="+flag.Value.String())
		}
	})
	for _, path := range append([]string{s.FilePath}, s.Search.Roots...) {
		if abs, err := filepath.Abs(path); err == nil && path != "" {
			parts = append(parts, abs)
		}
	}
	if host, err := os.Hostname(); err == nil && s.Bus.URL != "" {
		parts = append(parts, host)
	}
	slices.Sort(parts)
	return fmt.Sprintf("mcp-%.5x", sha256.Sum256([]byte(strings.Join(parts, "\n"))))
}

// parking pauses a pool's runs while no process serves it, so that their time does not run out.
type parking struct {
	node *node.Node
	bus  *bus.Bus
	user string
}

// key names the list of the parked runs. Those that a person paused are not on it.
func (p parking) key() string { return "paused by foray mcp in " + p.node.Pool() }

func (p parking) hasStatus(ctx context.Context, id string, status forayv1.RunStatus) bool {
	run, err := p.node.Summary(ctx, id)
	return err == nil && run.Status == status
}

// resume goes on with the parked runs. One that cannot stays on the list.
func (p parking) resume(ctx context.Context) error {
	parked, err := p.bus.Cached(ctx, p.key())
	if len(parked) == 0 {
		return err
	}
	var left []string
	var faults []error
	for id := range strings.FieldsSeq(string(parked)) {
		if !p.hasStatus(ctx, id, forayv1.RunStatus_RUN_STATUS_PAUSED) {
			continue
		}
		if err := p.node.Resume(ctx, id, engine.Resumption{User: p.user}); err != nil {
			left = append(left, id)
			faults = append(faults, err)
		}
	}
	err = p.bus.Cache(ctx, p.key(), []byte(strings.Join(left, " ")))
	return errors.Join(append(faults, err)...)
}

// pause parks the runs that are going on, unless another process serves the pool.
func (p parking) pause(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, pauseTimeout)
	defer cancel()
	open, err := p.node.OpenRuns(ctx)
	if err != nil {
		return err
	}
	running := slices.DeleteFunc(open, func(id string) bool {
		return !p.hasStatus(ctx, id, forayv1.RunStatus_RUN_STATUS_RUNNING)
	})
	if len(running) == 0 || p.servedByAnother(ctx) {
		return nil
	}
	earlier, _ := p.bus.Cached(ctx, p.key()) // a fault of the bus shows in the next call
	if err := p.bus.Cache(ctx, p.key(), []byte(string(earlier)+" "+strings.Join(running, " "))); err != nil {
		return err
	}
	for _, id := range running {
		err := p.node.Pause(ctx, id, p.user)
		hasJustEnded := errors.As(err, &engine.Refusal{})
		if err != nil && !hasJustEnded {
			return err
		}
	}
	return nil
}

// servedByAnother counts planners, since each orchestrator hosts one.
func (p parking) servedByAnother(ctx context.Context) bool {
	workers, _ := p.node.Workers(ctx) // a running node has the list in memory
	planners := 0
	for _, w := range workers {
		if w.Kind == plan.KindPlan {
			planners++
		}
	}
	return planners > 1
}
