package cli

import (
	"net/http"

	"github.com/spf13/pflag"

	"github.com/foray/foray/orchestrator"
)

type hookSettings struct{}

func (h *hookSettings) hookFlags(f *pflag.FlagSet) {}

func (h *hookSettings) checkHooks() error { return nil }

func (a *app) mountHooks(mux *http.ServeMux, o *orchestrator.Orchestrator, s *service) {}
