package workers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/foray/foray/bus"
	"github.com/foray/foray/internal/config/process"
	"github.com/foray/foray/internal/runtime/headroom"
	"github.com/foray/foray/internal/runtime/health"
	"github.com/foray/foray/internal/runtime/metrics"
)

// Main is the whole of a specialist's program, and does not return. It reads
// flags (see --help), FORAY_ and OTEL_ variables, and serves tasks from the NATS
// that --nats names, or else for the `foray serve` that has the same --data-dir.
// SIGTERM or an interrupt drains it, and it exits with 0; a bad setting, with 2.
func Main(spec Spec) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(runProgram(ctx, spec, os.Args, os.Stdout, os.Stderr))
}

const mainHelp = `A foray worker of the kind %q. %s

Usage:
  %s [flags]

Flags:
%s
Every flag also reads FORAY_<NAME> from the environment.
`

// program is the settings of Main.
type program struct {
	spec    Spec
	bus     bus.Config
	logs    process.Logs
	service process.Service
	work    process.Work
	models  process.Models
	secrets []string
}

// runProgram returns the exit code.
func runProgram(ctx context.Context, spec Spec, args []string, stdout, stderr io.Writer) int {
	name := filepath.Base(args[0])
	p := &program{spec: spec}
	f := p.flags()
	err := f.Parse(args[1:])
	switch {
	case errors.Is(err, pflag.ErrHelp):
		_, _ = fmt.Fprintf(stdout, mainHelp, spec.Kind, spec.Description, name, f.FlagUsages())
		return 0
	case err != nil:
		err = fmt.Errorf("%w (see %s --help)", err, name)
	case f.NArg() > 0:
		err = fmt.Errorf("it takes only flags, not %q (see %s --help)", f.Arg(0), name)
	default:
		err = process.Fill(f, process.Env)
	}
	code := 2
	p.models.Chosen = f.Changed("model")
	if err == nil {
		err = p.serve(ctx, stderr, func() { code = 1 })
	}
	if err == nil || ctx.Err() != nil {
		return 0
	}
	_, _ = fmt.Fprintf(stderr, "%s: %s\n", name, err)
	return code
}

func (p *program) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("", pflag.ContinueOnError)
	f.SetOutput(io.Discard)
	f.SortFlags = false
	process.BusFlags(f, &p.bus)
	p.service.Flags(f, &p.bus)
	p.work.Flags(f)
	p.models.Flags(f)
	f.StringArrayVar(&p.secrets, "secret-env", nil,
		"a `variable` whose value is masked in all that the worker records or sends (repeatable)")
	p.logs.Flags(f, "info")
	return f
}

// config checks the settings. It contacts only the models' servers, and passes if they are away.
func (p *program) config(ctx context.Context, log *slog.Logger) (cfg Config, err error) {
	// A namesake would take the built-in kind's tasks, and its findings or takeaways would meet no check.
	if slices.Contains([]string{"plan", "search", "summarize", "report", "check", "deliver"}, p.spec.Kind) {
		return cfg, fmt.Errorf("the kind %q is built in (choose another Spec.Kind)", p.spec.Kind)
	}
	if err := cmp.Or(p.service.Check(p.bus), p.work.Check()); err != nil {
		return cfg, err
	}
	cfg = Config{Pool: p.service.Pool, Slots: p.work.Slots, PromptDir: p.work.Prompts, Drain: p.service.Drain}
	for _, variable := range p.secrets {
		secret := strings.TrimSpace(os.Getenv(variable))
		if secret == "" { // the argument may be the secret itself, so it is not repeated
			return cfg, errors.New("a --secret-env names a variable that is not set (give its name, not its value)")
		}
		cfg.Secrets = append(cfg.Secrets, secret)
	}
	cfg.Models, err = p.chooseModels(ctx, log)
	return cfg, err
}

func (p *program) chooseModels(ctx context.Context, log *slog.Logger) (*Models, error) {
	r, err := process.NewResolver(&p.models, func(string) *process.Override { return nil })
	if err != nil {
		return nil, err
	}
	if err := r.Choose(ctx); err != nil {
		return nil, err
	}
	roles := Roles{
		Strong:    Model(r.Model(p.models.Main)),
		Small:     Model(r.Model(p.models.Small)),
		Embedding: Model(r.Model(p.models.Embedding)),
		Choices:   p.models.Choices,
		Lookup:    func(name string) Model { return Model(r.Member(name)) },
	}
	for _, name := range p.models.Fallbacks {
		roles.Fallbacks = append(roles.Fallbacks, Model(r.Model(name)))
	}
	models, err := NewModels(roles)
	if err != nil {
		return nil, err
	}
	lines, err := r.Verify(ctx, true)
	for _, line := range lines {
		log.Info(line)
	}
	return models, err
}

// serve calls started once the settings have proved good.
func (p *program) serve(ctx context.Context, stderr io.Writer, started func()) error {
	log, err := p.logs.Logger(stderr)
	if err != nil {
		return err
	}
	cfg, err := p.config(ctx, log)
	if err != nil {
		return err
	}
	var connected atomic.Pointer[bus.Bus]
	if p.service.MetricsListen != "" {
		stop, err := p.answerProbes(ctx, log, &connected)
		if err != nil {
			return err
		}
		defer stop()
	}
	p.bus.Wait = true
	b, leave, err := process.OpenBus(ctx, p.bus, log)
	if err != nil {
		return err
	}
	defer leave()
	cfg.Bus = b
	w, err := New(p.spec, cfg)
	if err != nil {
		return err
	}
	started()
	connected.Store(b)
	log.Info("ready", "pool", cfg.Pool, "kind", p.spec.Kind, "slots", cfg.Slots, "model", p.models.Main)
	headroom.LimitRuntime()
	go process.ShrinkWhenIdle(ctx)
	return w.Run(ctx)
}

func (p *program) answerProbes(
	stopping context.Context, log *slog.Logger, connected *atomic.Pointer[bus.Bus],
) (stop func(), err error) {
	mux := process.Probes(func(ctx context.Context) string {
		b := connected.Load()
		switch {
		case stopping.Err() != nil:
			return "stopping"
		case b == nil:
			return process.Unready(health.NATSAway)
		}
		return process.Unready(b.CheckWrite(ctx))
	})
	meters, scrape, err := metrics.New()
	if err != nil {
		return nil, err
	}
	p.bus.Metrics = meters
	mux.Handle("GET /metrics", scrape)
	srv, err := process.Listen(log, "metrics", p.service.MetricsListen, mux, nil)
	return func() { _ = srv.Close() }, err
}
