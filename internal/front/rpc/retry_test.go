package rpc_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"connectrpc.com/connect"

	"github.com/foray/foray/internal/app/apptest"
	"github.com/foray/foray/internal/app/node"
	"github.com/foray/foray/internal/front/rpc"
	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

func TestTheClientTriesAgainOnlyAfterAnOutageAndOnlyWhatIsSafe(t *testing.T) {
	t.Parallel()
	buggy := service.Config{CheckFolder: func(string) error { panic("a bug") }}
	d := apptest.Start(t, node.Config{HostedOnly: true}, buggy)
	d.StoreNewerRun("newer")
	mux := http.NewServeMux()
	rpc.Mount(mux, d.Service, must(rpc.NewGate(rpc.GateConfig{})))
	var requests atomic.Int32
	var dropNext atomic.Bool
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		if dropped := dropNext.Swap(false); dropped {
			_ = connect.NewErrorWriter().Write(w, r, connect.NewError(connect.CodeUnavailable, errors.New("away")))
			return
		}
		mux.ServeHTTP(w, r)
	}))
	defer site.Close()
	c := must(rpc.NewClient(rpc.ClientConfig{Address: site.URL}))
	ctx := t.Context()
	code := func(_ any, err error) connect.Code { return connect.CodeOf(err) }
	want := func(what string, got, wantCode connect.Code, wantRequests int32) {
		t.Helper()
		if sent := requests.Swap(0); got != wantCode || sent != wantRequests {
			t.Errorf("%s gave %v after %d requests, want %v after %d", what, got, sent, wantCode, wantRequests)
		}
	}

	want("a panic", code(c.SubmitRun(ctx, &forayv1.SubmitRunRequest{RunId: "r", Study: d.Study})), connect.CodeInternal, 1)
	want("a newer format", code(c.GetRun(ctx, &forayv1.GetRunRequest{RunId: "newer"})), connect.CodeFailedPrecondition, 1)
	dropNext.Store(true)
	want("a read in an outage", code(c.GetRun(ctx, &forayv1.GetRunRequest{RunId: "r"})), connect.CodeNotFound, 2)
	dropNext.Store(true)
	want("a steer in an outage", code(c.SteerRun(ctx, &forayv1.SteerRunRequest{RunId: "r"})), connect.CodeUnavailable, 1)
}
