// Package bench measures the built stb against what a person would write by
// hand. `make bench` runs it. Each benchmark runs its contenders in turn on one
// engine, checks that their results are equal, and prints medians and a ratio.
package bench
