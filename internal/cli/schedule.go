package cli

import (
	"net/http"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/foray/foray/orchestrator"
)

// triggerBackend is the part of a backend that keeps saved studies.
type triggerBackend interface{}

// hookSettings are those of incoming webhooks.
type hookSettings struct{}

func (h *hookSettings) hookFlags(f *pflag.FlagSet) {}

// checkHooks is called before serve contacts anything.
func (h *hookSettings) checkHooks() error { return nil }

// mountHooks adds the route of incoming webhooks, which no token guards.
func (a *app) mountHooks(mux *http.ServeMux, o *orchestrator.Orchestrator, s *service) {}

func (a *app) scheduleCommand() *cobra.Command { return &cobra.Command{Use: "schedule"} }
