package main

// These wires link their clouds' SDKs, so nothing but the program imports them.
import (
	_ "bot/providers/bedrock"
	_ "bot/providers/vertex"
)
