package app

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/app/sources"
	"github.com/foray/foray/internal/config/destination"
	"github.com/foray/foray/internal/domain/study"
	"github.com/foray/foray/internal/engine"
	"github.com/foray/foray/internal/kinds/deliver"
	"github.com/foray/foray/workers"
)

// Drain is how long Ctrl-C and a cancel wait for calls in flight, whose answers are paid for.
const Drain = 30 * time.Second

// NodeConfig checks the settings of a process that does research. It contacts neither NATS nor Redis.
func (p *Process) NodeConfig(ctx context.Context) (cfg node.Config, err error) {
	s := p.Settings
	if err := s.Capacity.Check(); err != nil {
		return cfg, err
	}
	cfg.Brakes = s.File.Workers
	cfg.Workers = workers.Config{Slots: s.Capacity.Slots, PromptDir: s.Capacity.Prompts, Drain: Drain}
	cfg.Orchestrator, err = engineConfig(s)
	if err != nil {
		return cfg, err
	}
	cfg.Workers.Secrets, err = completeSearch(s)
	if err != nil {
		return cfg, err
	}
	cfg.Search = s.Search
	cfg.Workers.Models, err = s.ChooseModels(ctx)
	if err != nil {
		return cfg, err
	}
	if err := addDestinations(s, &cfg); err != nil {
		return cfg, err
	}
	err = p.addOwnKinds(ctx, &cfg)
	return cfg, err
}

func engineConfig(s *settings.Settings) (cfg engine.Config, err error) {
	for _, percent := range s.Alerts {
		if percent < 1 || percent > 100 {
			return cfg, fmt.Errorf("--alert-at takes percentages from 1 to 100, not %d", percent)
		}
	}
	cfg = engine.Config{Redis: s.Redis, Alerts: s.Alerts}
	if proto.Size(&s.Ceiling) > 0 {
		cfg.Ceiling = &s.Ceiling
	}
	if s.DailyCap == "" {
		return cfg, nil
	}
	cfg.DailyCostMicros, err = study.ParseUSD(s.DailyCap)
	if err != nil {
		return cfg, fmt.Errorf("--daily-cap: %w", err)
	}
	if cfg.DailyCostMicros == 0 {
		return cfg, errors.New("--daily-cap must be above zero (leave it out for no cap)")
	}
	return cfg, nil
}

// completeSearch settles the web search service and its price, and returns the secrets to mask.
func completeSearch(s *settings.Settings) (secrets []string, err error) {
	secrets, err = sources.Complete(&s.Search)
	if err != nil {
		return nil, err
	}
	if s.SearchPrice != "" {
		price, err := study.ParseUSD(s.SearchPrice)
		if err != nil {
			return nil, fmt.Errorf("--search-price: %w", err)
		}
		s.Search.WebSearchPriceMicros = &price
	}
	r, err := s.Resolver()
	if err != nil {
		return nil, err
	}
	sources.ChooseHosted(&s.Search, &s.Models, r.OwnProvider())
	return secrets, nil
}

// addDestinations adds the operator's destinations, and the kind that sends to them.
func addDestinations(s *settings.Settings, cfg *node.Config) error {
	delivery := s.File.DeliveryConfig
	if len(delivery.Destinations) == 0 {
		return nil
	}
	if err := delivery.ResolveDestinations(s.FilePath, os.Getenv); err != nil {
		return err
	}
	isRepliedTo := func(d *destination.Destination) bool { return d.Answers && d.Type == destination.Email }
	if slices.ContainsFunc(delivery.Destinations, isRepliedTo) {
		key, err := s.File.Team.Mailbox.ReadKey(os.Getenv)
		if err != nil {
			return err
		}
		delivery.ReplyAddress = s.File.Team.Mailbox.ReplyAddress(key)
		cfg.Workers.Secrets = append(cfg.Workers.Secrets, string(key))
	}
	for _, d := range delivery.Destinations {
		known := engine.Destination{Name: d.Name, Trusted: d.Trusted, Notify: d.Notify}
		cfg.Orchestrator.Destinations = append(cfg.Orchestrator.Destinations, known)
	}
	cfg.Workers.Secrets = append(cfg.Workers.Secrets, deliver.Secrets(delivery)...)
	cfg.Hosted = append(cfg.Hosted, deliver.New(delivery))
	return nil
}

// underRoots returns a check that a folder is inside one of roots. It looks at the path
// alone, so that its answer says nothing of the server's files. The worker follows the links.
func underRoots(roots []string) func(path string) error {
	return func(path string) error {
		for _, root := range roots {
			root, _ = filepath.Abs(root)
			if rel, err := filepath.Rel(root, path); err == nil && filepath.IsLocal(rel) {
				return nil
			}
		}
		return fmt.Errorf(
			"the folder %.200q is outside those that this deployment may read (its operator lists them with --root)", path)
	}
}

// RebuildModels gives cfg the models that the settings now stand for.
func (p *Process) RebuildModels(cfg *node.Config) error {
	s := p.Settings
	kinds, err := s.LoadKinds()
	if err != nil {
		return err
	}
	for _, kind := range kinds {
		if cfg.Models[kind.Name] == nil {
			continue
		}
		cfg.Models[kind.Name], err = s.ModelsWith(settings.OwnModel(kind))
		if err != nil {
			return err
		}
	}
	cfg.Workers.Models, err = s.ModelsWith("")
	return err
}
