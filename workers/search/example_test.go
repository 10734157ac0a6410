package search_test

import (
	"fmt"

	"github.com/foray/foray/workers/search"
)

func ExampleNew() {
	spec, err := search.New(search.Config{Contact: "research@acme.example", Roots: []string{"/srv/docs"}})
	if err != nil {
		fmt.Println(err)
		return
	}
	// Give spec to workers.New to serve it.
	fmt.Println(spec.Kind, spec.Brakes.Tools["fetch"])
	// Output: search 60
}
