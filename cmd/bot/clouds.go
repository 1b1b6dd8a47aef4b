package main

// These wires link large SDKs, so nothing but the program imports them.
import (
	_ "bot/providers/bedrock"
	_ "bot/providers/responses"
	_ "bot/providers/vertex"
)
