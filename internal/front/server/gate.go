package server

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"

	"github.com/foray/foray/internal/app/settings"
	"github.com/foray/foray/internal/front/rpc"
)

func newGate(s *settings.Settings, tokens []rpc.Token, log *slog.Logger) (*rpc.Gate, error) {
	cfg := rpc.GateConfig{
		Tokens: tokens, SignIn: s.File.Team.SignIn != nil, PerSecond: s.Serve.APIRate,
		SelfReview: s.Serve.SelfReview, OthersNamed: len(s.File.Team.Names()) > 0, Logger: log,
	}
	switch {
	case len(tokens) == 0 && !cfg.SignIn && !rpc.Loopback(s.Serve.Listen):
		return nil, fmt.Errorf("--listen %s can be reached from other machines, so it needs --token "+
			"(or set up sign-in, or listen on 127.0.0.1)", s.Serve.Listen)
	case s.Serve.APIRate <= 0:
		return nil, errors.New("--api-rate must be above zero")
	}
	for _, text := range s.Serve.TrustedProxies {
		prefix, err := netip.ParsePrefix(text)
		if addr, bad := netip.ParseAddr(text); bad == nil {
			prefix, err = addr.Prefix(addr.BitLen())
		}
		if err != nil {
			return nil, fmt.Errorf("--trusted-proxy %.80q is not an IP address, or a range such as 10.0.0.0/8", text)
		}
		cfg.Proxies = append(cfg.Proxies, prefix)
	}
	if s.Serve.TokensFile != "" && os.Getenv("FORAY_TOKEN") != "" && !s.Typed("token") {
		log.Warn("FORAY_TOKEN is taken as a token beside those of --tokens-file, and a bare secret as an admin's; " +
			"unset it if it is meant for a client")
	}
	return rpc.NewGate(cfg)
}
