package changes

import forayv1 "github.com/foray/foray/proto/foray/v1"

func differ(before, after *forayv1.Finding) bool { return fold(before.Value) != fold(after.Value) }
