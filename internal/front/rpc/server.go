// Package rpc puts the service on the network, over Connect, gRPC and plain
// JSON, and is the client of a service that is there.
package rpc

import (
	"cmp"
	"context"
	"mime"
	"net/http"
	"path"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"github.com/foray/foray/internal/service"
	forayv1 "github.com/foray/foray/proto/foray/v1"
)

// maxRequestBytes holds a study of the largest allowed size.
const maxRequestBytes = 16 << 20

// Mount adds the service's routes to mux, behind the gate.
func Mount(mux *http.ServeMux, s *service.Service, gate *Gate) {
	route, handler := s.Handler(connect.WithReadMaxBytes(maxRequestBytes),
		connect.WithCodec(strictJSON("json")), connect.WithCodec(strictJSON("json; charset=utf-8")))
	mux.Handle(route, gate.Guard(handler))

	files := http.NewServeMux()
	files.HandleFunc("GET /v1/runs/{run}/{name}", func(w http.ResponseWriter, r *http.Request) {
		if err := Download(r.Context(), s.Client(), w, r.PathValue("run"), r.PathValue("name")); err != nil {
			_ = connect.NewErrorWriter().Write(w, r, err)
		}
	})
	mux.Handle("/v1/", gate.Guard(files))
}

// Download answers with one of a run's files. If it fails, it has written nothing.
func Download(ctx context.Context, c service.Client, w http.ResponseWriter, id, name string) error {
	begun := false
	begin := func() {
		w.Header().Set("Content-Type", cmp.Or(mime.TypeByExtension(path.Ext(name)), "application/octet-stream"))
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
		w.Header().Set("X-Content-Type-Options", "nosniff")
		begun = true
	}
	for piece, err := range service.Stream(ctx, c.DownloadOutput, &forayv1.DownloadOutputRequest{RunId: id, Name: name}) {
		switch {
		case err != nil && begun:
			panic(http.ErrAbortHandler) // so that half a file does not pass for the whole
		case err != nil:
			return err
		case !begun:
			begin()
		}
		_, _ = w.Write(piece.Data) // if the reader has left, ctx ends
	}
	if !begun {
		begin()
	}
	return nil
}

// strictJSON refuses unknown fields, which Connect's own codec drops: a
// misspelt limit must not go unnoticed.
type strictJSON string

func (c strictJSON) Name() string { return string(c) }

func (strictJSON) Marshal(m any) ([]byte, error) {
	return protojson.MarshalOptions{UseProtoNames: true}.Marshal(m.(proto.Message))
}

func (strictJSON) Unmarshal(data []byte, m any) error {
	return protojson.Unmarshal(data, m.(proto.Message))
}
