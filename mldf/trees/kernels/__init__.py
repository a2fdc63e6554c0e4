"""The compiled code that grows trees and descends them."""
