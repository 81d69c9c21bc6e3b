"""Crisp trees as flat arrays: the one kernel behind decision graphs, learned trees and forests."""
