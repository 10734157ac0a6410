package cli

import (
	"context"
	"net/http"

	"github.com/foray/foray/internal/api"
	"github.com/foray/foray/orchestrator"
)

// mountPage adds the web page.
func (a *app) mountPage(mux *http.ServeMux, srv *api.Server) { mux.Handle("/", srv) }

// openPage shows a run of this process in the user's browser. linger keeps the
// page up after the run has ended, until ctx ends.
func (a *app) openPage(ctx context.Context, o *orchestrator.Orchestrator, id string) (linger func(), err error) {
	return func() {}, nil
}

// openPageThere shows a run of --server in the user's browser.
func (a *app) openPageThere(id string) {}
