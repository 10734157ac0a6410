package passage

// P holds the weights of the ranking.
var P = map[string]float64{"b": 0.5, "head": 1.5, "outer": 0.4, "pagek": 2, "pm": 10, "damp": 0.6, "link": 0.3, "code": 0.4, "short": 0.3, "rel": 0.8,
	"stem": 0.6, "prox": 0.5, "page": 0.25, "prom": 0.35, "lead": 0.1, "prf": 0, "top": 0, "subj": 0.3, "k": 1, "widen": 1, "div": 0.92, "sem": 0.7, "semprior": 0.3, "budget": 256, "outline": 0.25, "front": 0.2, "first": 0.3}
